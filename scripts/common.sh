# Shared by the set-up scripts, which run from the top of the checkout.

has() { command -v "$1" >/dev/null 2>&1; }

say() { echo "$@" >&2; }

# install_exactly VENV ARGUMENT...: install packages without their dependencies, which a lock already lists.
# uv is ten times as fast as pip, but it does not read pip's configuration, which may name the only index.
install_exactly() {
    target=$1/bin/python
    shift
    .venv/bin/uv pip install --quiet --python "$target" --no-deps "$@" ||
        "$target" -m pip install -qq --disable-pip-version-check --no-deps "$@"
}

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
