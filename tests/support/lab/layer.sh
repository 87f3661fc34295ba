#!/bin/sh
# Installs packages on top of the lab's image, and leaves what they add in FOLDER/upper.
# Usage, in mount and process namespaces of its own: layer.sh IMAGE FOLDER SOURCE_LINE PACKAGE...
set -eu
image=$1 root=$2/root
mkdir "$2/upper" "$2/work" "$root"
mount -t overlay overlay -o "lowerdir=$1,upperdir=$2/upper,workdir=$2/work" "$root"
mount -t proc proc "$root/proc"
mkdir -p "$2/lists/partial" && mount -t tmpfs tmpfs "$root/tmp" && mkdir "$root/tmp/partial"
echo "$3" > "$2/sources.list"

# This machine's apt downloads them, since the image cannot look up names.
apt="apt-get -qq -o Dir::State::status=$root/var/lib/dpkg/status -o Dir::State::lists=$2/lists
    -o Dir::Etc::sourcelist=$2/sources.list -o Dir::Etc::sourceparts=- -o Dir::Etc::trustedparts=$root/etc/apt/trusted.gpg.d
    -o Dir::Cache=$root/tmp -o Dir::Cache::archives=$root/tmp -o APT::Sandbox::User=root"
shift 3
$apt update
$apt install --download-only --no-install-recommends -y "$@"

# No service starts now, and none is enabled for later.
printf '#!/bin/sh\nexit 101\n' > "$root/usr/sbin/policy-rc.d" && chmod +x "$root/usr/sbin/policy-rc.d"
DEBIAN_FRONTEND=noninteractive chroot "$root" sh -ec 'dpkg --install /tmp/*.deb' > "$root/tmp/log" 2>&1 ||
    { cat "$root/tmp/log" >&2; exit 1; }
rm -rf "$root/usr/sbin/policy-rc.d"
(cd "$root/etc" && for link in systemd/system/*.wants/* rc?.d/S*; do [ -L "$image/etc/$link" ] || rm "$link"; done)
