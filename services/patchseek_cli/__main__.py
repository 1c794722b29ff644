from patchseek_cli.main import main

main()
