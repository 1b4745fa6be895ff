from pplbench.cli import main

raise SystemExit(main())
