"""What Copilot calls its tools, on the command line and in VS Code."""

from afterwit.hosts.parsing.tools import Dialect

DIALECT = Dialect(
    {
        "shell": "run_in_terminal",
        "edit": "create replace_string_in_file multi_replace_string_in_file insert_edit_into_file",
        "search": "semantic_search",
        "fetch": "fetch_webpage",
        "agent": "runsubagent",
    },
    questions="ask_questions vscode_askQuestions copilot_askQuestions",
)
AWAY = "The user is not available to respond"  # how autopilot answers a question in the person's name
