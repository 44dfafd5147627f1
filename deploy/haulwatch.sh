#!/bin/sh
# Installed as /usr/local/bin/haulwatch. Root's files in the data folder would lock the service out, so for root
# the command runs as the service's user, with its groups and its engine cache.
program=/opt/haulwatch/current/bin/haulwatch
if [ "$(id -u)" = 0 ]; then
    exec runuser -u haulwatch -- env HOME=/var/lib/haulwatch "$program" "$@"
fi
exec "$program" "$@"
