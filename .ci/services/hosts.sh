# Installs the real agent programs at the versions that docs/hosts.md lists, and exports AFTERWIT_TEST_HOSTS.
# Source it. Each program gets a prefix of its own, because both OpenCode packages provide `opencode`.
export AFTERWIT_TEST_HOSTS="${AFTERWIT_TEST_HOSTS:-${XDG_CACHE_HOME:-$HOME/.cache}/afterwit-test-hosts}"

install_host() {  # COMMAND PACKAGE@VERSION
    local prefix="$AFTERWIT_TEST_HOSTS/$1"
    [ "$(cat "$prefix/installed" 2>/dev/null)" = "$2" ] && return
    rm -rf "$prefix"
    mkdir -p "$prefix/home"
    # Install scripts run the program, so they get a scratch home; npm keeps the user's own settings.
    npm_config_userconfig="$(npm config get userconfig)" npm_config_globalconfig="$(npm config get globalconfig)" \
        HOME="$prefix/home" PATH="$AFTERWIT_TEST_HOSTS/bin:$PATH" \
        npm install --prefix "$prefix" --no-audit --no-fund --loglevel=error "$2" || return
    rm -rf "$prefix/home"
    ln -sfr "$prefix/node_modules/.bin/$1" "$AFTERWIT_TEST_HOSTS/bin/$1"
    echo "$2" > "$prefix/installed"
}

mkdir -p "$AFTERWIT_TEST_HOSTS/bin"
if [ ! -x "$AFTERWIT_TEST_HOSTS/bin/node" ]; then
    # pi needs Node 22.19 or later, and several hosts would download ripgrep if they found none.
    micromamba create --yes --quiet --prefix "$AFTERWIT_TEST_HOSTS/runtime" --channel conda-forge nodejs=24 ripgrep
    ln -sfr "$AFTERWIT_TEST_HOSTS"/runtime/bin/{rg,node} "$AFTERWIT_TEST_HOSTS/bin/"
fi
install_host claude @anthropic-ai/claude-code@2.1.358
install_host codex @openai/codex@0.177.3
install_host opencode opencode-ai@1.19.5
install_host opencode2 @opencode/cli@2.2.5
install_host gemini @google/gemini-cli@0.72.0
install_host pi @earendil-works/pi-coding-agent@1.10.0
