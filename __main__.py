from kse_edge.cli import main

main()
