#!/bin/sh
# Succeeds if npm and Node 20.10 or later are installed. Older versions cannot import JSON as the scripts do.
command -v npm >/dev/null && node -e '
const [major, minor] = process.versions.node.split(".").map(Number);
process.exit(major > 20 || (major === 20 && minor >= 10) ? 0 : 1);
' 2>/dev/null
