#!/bin/sh
# Gives Terraform the etcd volumes that were live at {% .Date %}.
# It changes Terraform's state and nothing in AWS, and is safe to repeat.
# After another restore or rollback, generate it again.
#
# Run it in the directory where you run `terraform apply`. Its arguments, such as
# -var-file=FILE, go to `terraform import`. For OpenTofu, set TERRAFORM=tofu.
set -eu

tf() { "${TERRAFORM:-terraform}" "$@" </dev/null; }

# has ADDRESS [VOLUME] reports whether the state has ADDRESS, as VOLUME if one is given.
has() {
  listed=$(tf state list ${2:+"-id=$2"}) || exit
  printf '%s\n' "$listed" | grep -qxF -- "$1"
}

# give ADDRESS VOLUME [ARGUMENT...] makes ADDRESS stand for VOLUME.
give() {
  address=$1 volume=$2
  shift 2
  if has "$address" "$volume"; then
    echo "$address is $volume already."
    return
  fi
  if has "$address"; then
    tf state rm "$address"
  fi
  tf import -input=false "$@" "$address" "$volume"
}

# forget ADDRESS VOLUME drops a retired volume, whose tags an apply would put back.
forget() {
  if has "$1" "$2"; then
    tf state rm "$1"
  fi
}

stopped() {
  echo "The import is not finished. Do not run terraform apply: fix the error above, and run this script again." >&2
  echo "If Terraform does not know the address, generate the script with --module NAME." >&2
}

trap stopped EXIT
{%- range .Live %}
give {% sh .Address .Volume %} "$@"
{%- end %}
{%- range .Retired %}
forget {% sh .Address .Volume %}
{%- end %}
trap - EXIT
echo "Done. Now run terraform plan, and expect no change to these volumes."
