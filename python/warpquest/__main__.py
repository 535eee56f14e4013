"""`python -m warpquest` is the `quest` command, for an environment whose scripts are not on the PATH."""

from warpquest_command import main

main()
