"""The trainer that all graph models share, and the operators that they are written in."""
