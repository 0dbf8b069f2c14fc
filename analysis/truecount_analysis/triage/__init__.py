"""What deserves attention: clusters of failures, the cases of a suite, and graders that seem broken."""
