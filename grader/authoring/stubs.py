"""`grade stubs`: writes exercises/ from the solutions."""

from grader import sources
from grader.course import Course
from grader.files import write_atomically
from grader.student.workbook import back_up
from grader.views.terminal import say, shortest


def write_stubs(course: Course) -> int:
    for name in course.names:
        file, new = course.folder / "exercises" / f"{name}.py", course.stub(name)
        old = file.read_bytes() if file.exists() else None
        if old == new:
            continue
        if old is not None and not sources.is_untouched(new, old):
            say(f"Kept {shortest(file)}: someone has worked in it. `grade reset {name}` renews it.")
            continue
        if old is not None:  # a note or a helper in it is work too
            back_up(file)
        write_atomically(file, new)
        say(f"Wrote {shortest(file)}")
    return 0
