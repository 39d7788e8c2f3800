# shellcheck shell=bash disable=SC2034
# The Debian packages that Keel needs, for ./run and .ci/run.

kokkos_packages=(libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev)
build_packages=(
  g++ cmake ninja-build pkg-config
  libopenmpi-dev openmpi-bin libhdf5-openmpi-dev zlib1g-dev
  libp4est-dev
  libcli11-dev libfmt-dev libmuparser-dev nlohmann-json3-dev libtomlplusplus-dev
  libpng-dev libpugixml-dev libstb-dev
)
test_packages=(libgtest-dev libbenchmark-dev git python3-pytest python3-numpy python3-h5py python3-netcdf4 python3-pil)

is_debian() { [ -f /etc/debian_version ]; }

# Installs those of the named packages that are missing. On other systems CMake reports what it cannot find.
install_packages() {
  is_debian || return 0
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $installed$'\n' == "installed $package"$'\n'* || $installed$'\n' == *$'\n'"installed $package"$'\n'* ]] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}"
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  if ! { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"; }; then
    echo "As root, run: apt-get install ${missing[*]}"
    exit 1
  fi
}
