#!/usr/bin/env bash
# Installs, upgrades or removes Haulwatch on JetPack 6 or 7, Debian or Ubuntu. It never touches the data.
set -euo pipefail

usage="usage: sudo deploy/install.sh [--wheels FOLDER] [--root FOLDER] [--uninstall]
       deploy/install.sh --make-wheels FOLDER

  --wheels FOLDER       install with no network, from wheels made by --make-wheels on a machine of the same kind
  --root FOLDER         install into a mounted disk image's tree; users and services are left to its first boot
  --uninstall           remove the program and the service, and keep the config and the data"

project=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-/usr/bin/python3}
root='' wheels='' action=install
while (($#)); do
    case $1 in
        --wheels) wheels=$(realpath -e "${2:?$usage}"); shift ;;
        --make-wheels) action=make_wheels wheels=$(realpath -m "${2:?$usage}"); shift ;;
        --root) root=$(realpath -m "${2:?$usage}"); shift ;;
        --uninstall) action=uninstall ;;
        -h | --help) echo "$usage"; exit 0 ;;
        *) echo "$usage" >&2; exit 2 ;;
    esac
    shift
done
home=$root/opt/haulwatch
unit=$root/etc/systemd/system/haulwatch.service

fail() { echo "Error: $*" >&2; exit 1; }
has_systemd() { [[ -z $root && -d /run/systemd/system ]]; }

# A Jetson takes TensorRT from JetPack's own Python, and compiles pycuda against its CUDA.
extras='' venv_options=()
if [[ -e /etc/nv_tegra_release ]]; then
    extras='[tensorrt]' venv_options=(--system-site-packages)
    export PATH=/usr/local/cuda/bin:$PATH
fi

require_python() {
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "$python is older than 3.10"
    if [[ -z $root && ($action == make_wheels || -z $wheels) && $EUID == 0 ]] &&
        { [[ $extras ]] || ! "$python" -c 'import ensurepip' 2>/dev/null; }; then
        apt-get update -qq
        apt-get install -y -qq python3-venv ${extras:+python3-dev build-essential}
    fi
}

make_wheels() {
    require_python
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    "$python" -m venv "$scratch"
    "$scratch/bin/pip" wheel --quiet --wheel-dir "$wheels" pip "$project$extras"
    echo "The wheels are in $wheels"
}

# Each version gets a folder of its own, and becomes current only once it has run.
install_program() {
    mkdir -p "$home"
    release=$(mktemp -d "$home/release-XXXXXX")
    trap '[[ $(readlink -f "$home/current") == "$release" ]] || rm -rf "$release"' EXIT
    chmod 755 "$release"
    if [[ $wheels ]]; then
        # pip comes from the wheels too, since Debian's Python cannot supply it without a further package.
        "$python" -m venv --without-pip "${venv_options[@]}" "$release"
        pip_wheels=("$wheels"/pip-*.whl)
        [[ -e ${pip_wheels[0]} ]] || fail "$wheels has no wheel of pip; make the folder with --make-wheels"
        "$release/bin/python" "${pip_wheels[0]}/pip" install --quiet --no-index --find-links "$wheels" "haulwatch$extras"
    else
        "$python" -m venv "${venv_options[@]}" "$release"
        "$release/bin/pip" install --quiet "$project$extras"
    fi
    "$release/bin/python" -c 'import haulwatch.daemon.daemon' || fail "the new version does not start, so the old one stays"
    [[ -z $root ]] || sed -i "s|$root||" "$release/bin/haulwatch"
    sync -f "$release"
    ln -sfn "$(basename "$release")" "$home/.next"
    mv -T "$home/.next" "$home/current"
}

install_service() {
    install -D -m 644 "$project/systemd/haulwatch.service" "$unit"
    install -D -m 755 "$project/deploy/haulwatch.sh" "$root/usr/local/bin/haulwatch"
    install -D -m 644 "$project/deploy/haulwatch.sysusers" "$root/etc/sysusers.d/haulwatch.conf"
    install -D -m 644 "$project/deploy/haulwatch.tmpfiles" "$root/etc/tmpfiles.d/haulwatch.conf"
    [[ -e $root/etc/haulwatch/config.yaml ]] ||
        install -D -m 640 "$project/deploy/config.example.yaml" "$root/etc/haulwatch/config.yaml"
    mkdir -p "$root/etc/systemd/system/multi-user.target.wants"
    ln -sfn ../haulwatch.service "$root/etc/systemd/system/multi-user.target.wants/haulwatch.service"
    if [[ -z $root ]]; then
        systemd-sysusers haulwatch.conf
        systemd-tmpfiles --create haulwatch.conf
    fi
    if has_systemd; then
        systemctl daemon-reload
        systemctl try-restart --no-block haulwatch
    fi
}

install_all() {
    require_python
    install_program
    install_service
    # The version before this one stays until the next upgrade, as a daemon may still be running from it.
    find "$home" -maxdepth 1 -name 'release-*' ! -path "$release" ! -path "$earlier" -exec rm -rf {} +
    echo "Installed. Next: edit /etc/haulwatch/config.yaml, then run as root:"
    echo "  haulwatch model install BUNDLE && haulwatch check && systemctl start haulwatch"
    echo "Take the vessel's public key ashore: haulwatch key > vessel.pub"
}

uninstall() {
    if has_systemd && [[ -e $unit ]]; then systemctl stop haulwatch; fi
    rm -rf "$home"
    rm -f "$unit" "$root/etc/systemd/system/multi-user.target.wants/haulwatch.service" "$root/usr/local/bin/haulwatch" \
        "$root/etc/sysusers.d/haulwatch.conf" "$root/etc/tmpfiles.d/haulwatch.conf"
    if has_systemd; then systemctl daemon-reload; fi
    echo "Removed. /etc/haulwatch, /var/lib/haulwatch and the user haulwatch were kept."
}

[[ $action == make_wheels || $root || $EUID == 0 ]] || fail "run this as root"
umask 022
earlier=$(readlink -f "$home/current" || true)
case $action in
    install) install_all ;;
    *) "$action" ;;
esac
