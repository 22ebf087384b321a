import pytest

from tests.mine.scenes import edit, fails, instructions, lesson, lessons, ok, recommended, session, times

CLIPPY = """error: this `if` statement can be collapsed
  --> src/cart.rs:10:5
   |
10 |     if a {
   |
   = help: for further information visit https://rust-lang.github.io/rust-clippy/master/index.html#collapsible_if
"""
REPORTS = {
    "E501": ("ruff check .", "cart.py", "src/cart.py:3:89: E501 Line too long (97 > 88)\nFound 1 error."),
    "B904": ("uv run ruff check", "cart.py", "B904 Raise exceptions with `raise ... from err`\n --> src/cart.py:9:5"),
    "no-untyped-def": ("mypy src", "cart.py", "src/cart.py:4: error: Function is missing a type  [no-untyped-def]"),
    "@typescript-eslint/no-explicit-any": (
        "pnpm lint",
        "cart.ts",
        "/shop/src/cart.ts\n  4:20  error  Unexpected any. Specify a type  @typescript-eslint/no-explicit-any\n",
    ),
    "react/no-unescaped-entities": (
        "npm run build",
        "cart.tsx",
        "./src/cart.tsx\n12:9  Error: A quote can be escaped with an entity.  react/no-unescaped-entities\n",
    ),
    "prefer-const": (
        "turbo lint",
        "cart.ts",
        "web:lint: /home/ada/shop/src/cart.ts\nweb:lint:   4:2  error  'a' is never reassigned  prefer-const\n",
    ),
    "style/noNonNullAssertion": (
        "bun run check",
        "cart.ts",
        "src/cart.ts:4:9 lint/style/noNonNullAssertion ━━━━━━━━━━\n\n  × Forbidden non-null assertion.\n",
    ),
    "collapsible_if": ("cargo clippy -- -D warnings", "cart.rs", CLIPPY),
    "Style/GuardClause": (
        "bundle exec rubocop",
        "cart.rb",
        "src/cart.rb:5:5: C: Style/GuardClause: Use a guard clause.",
    ),
    "line_length": ("swiftlint", "Cart.swift", "src/Cart.swift:8:1: warning: Line should be shorter (line_length)"),
    "MagicNumber": ("./gradlew detekt", "Cart.kt", "src/Cart.kt:3:9: This expression has a magic number [MagicNumber]"),
    "subject-case": ("git commit -m X", "cart.ts", "⧗   input: X\n✖   subject must be lower-case [subject-case]\n"),
    "prettier": (
        "pnpm format:check",
        "cart.ts",
        "Checking formatting...\n[warn] src/cart.ts\n[warn] Code style issues",
    ),
    "TS1484": ("npx tsc", "cart.ts", "src/cart.ts(1,10): error TS1484: 'Cart' is a type and must be imported so."),
    "pre-commit": ("git commit -m x", "cart.py", "black....Failed\n- files were modified by this hook"),
    "rustfmt": ("cargo fmt --check", "cart.rs", "Diff in /home/ada/shop/src/cart.rs:12:\n-  a\n+    a\n"),
}


def breaking(rule, edited=""):
    command, file, output = REPORTS[rule]
    return [edit(f"src/{edited or file}"), fails(command, output), edit(f"src/{edited or file}"), ok(command)]


@pytest.mark.parametrize("rule", REPORTS)
def test_a_rule_that_new_code_keeps_breaking_is_named(rule):
    [finding] = recommended(times(3, *breaking(rule)))
    assert finding.kind == "lint_rule"
    assert f"`{rule}`" in finding.draft.text


def test_old_violations_in_other_files_are_not_the_agents():
    assert lessons(times(4, *breaking("E501", edited="till.py"))) == []


def test_a_type_checker_at_work_is_not_a_lint_rule():
    report = 'src/cart.py:4: error: Argument 1 has incompatible type "str"  [arg-type]'
    assert lessons(times(4, edit("src/cart.py"), fails("mypy src", report))) == []


def test_the_message_is_cited_without_what_varies():
    sessions = [
        session(edit("src/a.py"), fails("ruff check", f"src/a.py:3:1: N806 Variable `{name}` should be lowercase"))
        for name in ("Total", "MAX", "Items")
    ]
    assert "(“Variable … should be lowercase”)" in lesson(sessions)


@pytest.mark.parametrize("rule", ["@typescript-eslint/no-explicit-any", "style/noNonNullAssertion"])
def test_a_well_known_rule_is_put_as_a_habit_however_its_linter_spells_it(rule):
    assert lesson(times(3, *breaking(rule))).startswith(("Never use `any`", "Check for null"))


def test_many_rules_share_a_line():
    report = "\n".join(f"src/a.py:3:1: B0{number} This is never right here" for number in range(10, 18))
    assert len(lessons(times(3, edit("src/a.py"), fails("ruff check", report)))) == 4


def test_a_rule_that_is_there_and_ignored_is_strengthened():
    [finding] = recommended(times(3, *breaking("E501")), instructions("# Style\n- Keep E501 happy\n"))
    assert finding.draft.corrections[0].new == "- IMPORTANT: Keep E501 happy. New code keeps failing `E501`."
    assert "ignored in 3 sessions" in finding.reason


def test_a_file_that_the_shell_wrote_is_new_code_too():
    command, file, output = REPORTS["E501"]
    assert "`E501`" in lesson(times(3, ok(f"cat > src/{file} <<EOF\nx\nEOF"), fails(command, output)))
