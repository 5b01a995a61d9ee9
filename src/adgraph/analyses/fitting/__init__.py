"""What the analyses share: preparing features, tuning, fitting and freezing."""
