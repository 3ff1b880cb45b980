"""The program's entry. It imports nothing until it can answer Ctrl-C without a traceback."""


def main() -> None:
    try:
        from expertshell import cli

        cli.main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
