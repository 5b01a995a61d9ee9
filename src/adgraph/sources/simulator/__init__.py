"""A seeded cohort of simulated people, written in the formats of real preprocessing tools."""
