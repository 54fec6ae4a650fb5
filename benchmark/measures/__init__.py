"""One function for each goal. It yields its figures, and raises WrongVerdicts if the speed was bought with one."""
