"""The whole product: crashes, installs, upgrades, privacy, real libraries, the stack and the docs."""
