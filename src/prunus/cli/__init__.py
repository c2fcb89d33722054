"""Arguments and messages. Each command imports its machinery when it runs, so `--help` is quick."""
