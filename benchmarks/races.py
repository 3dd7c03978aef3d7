import inspect
from propcheck import Race
def as_race(program):
    race = Race.def_("benchmark", program.setup).finally_(program.holds)
    for actor in program.actors:
        race = race.task(actor) if inspect.iscoroutinefunction(actor) else race.thread(actor)
    return race
