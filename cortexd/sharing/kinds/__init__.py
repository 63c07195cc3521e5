"""What of a note, a lesson, a playbook and an edge leaves, and what becomes of one that arrives."""
