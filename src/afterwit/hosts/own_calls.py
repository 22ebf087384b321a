"""How afterwit knows a host that it started itself, so that a model call never sets off a hook and is never mined."""

VARIABLE = "AFTERWIT_INTERNAL"  # set for the program and all that it starts
PROMPT_MARK = "[afterwit own call]"  # the prompt's first words, for a host that stores the session all the same
