"""Values as people type them, and English as the briefs write it."""
