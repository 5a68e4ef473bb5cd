# Shared by the set-up scripts, which run from the top of the checkout.

has() { command -v "$1" >/dev/null 2>&1; }

say() { echo "$@" >&2; }

# conda_install PREFIX PACKAGE...
conda_install() {
    prefix=$PWD/$1
    shift
    for installer in micromamba mamba conda; do
        has "$installer" || continue
        say "Installing $* from conda-forge into $prefix"
        rm -rf "$prefix"
        "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 &&
            return
        rm -rf "$prefix"
    done
    return 1
}

apt_update() {
    sudo=sudo
    [ "$(id -u)" != 0 ] || sudo=
    $sudo apt-get update -qq >&2 || true # One broken source need not stop the install.
}

apt_install() {
    has apt-get || return 1
    say "Installing $* with apt-get"
    apt_update
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >&2
}

brew_install() {
    has brew || return 1
    say "Installing $* with brew"
    brew install "$@" >&2
}
