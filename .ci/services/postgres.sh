# Starts a PostgreSQL server of its own on a free loopback port, and exports AFTERWIT_TEST_POSTGRES. Source it.
if ! command -v initdb >/dev/null && ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
    if [ "$(id -u)" = 0 ]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends postgresql
    else
        postgres_prefix="${XDG_CACHE_HOME:-$HOME/.cache}/afterwit-test-postgres"
        [ -x "$postgres_prefix/bin/initdb" ] ||
            micromamba create --yes --quiet --prefix "$postgres_prefix" --channel conda-forge postgresql
        export PATH="$PATH:$postgres_prefix/bin"
    fi
fi
postgres_folder=$(mktemp -d /tmp/afterwit-postgres.XXXXXX)
at_exit+=("python3 benchmarks/cluster.py remove $postgres_folder")
AFTERWIT_TEST_POSTGRES=$(python3 benchmarks/cluster.py start "$postgres_folder")
export AFTERWIT_TEST_POSTGRES
