"""What runs in an agent's process: it records decisions and grades as spans, and delivers them."""
