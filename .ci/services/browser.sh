# Chromium, for the portal's tests. With this variable set they fail instead of skipping when it is missing.
if ! command -v chromium >/dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium fonts-liberation
fi
export AFTERWIT_TEST_BROWSER=required
