package runs

import "github.com/lifeboat/lifeboat/internal/formats/journal"

// repair answers a request to repair the member r.Member. Soon after a repair the
// same command only verifies. Later it must be about a new fault.
func (s State) repair(r Request) Decision {
	last := s.Journals.Last()
	same := last != nil && last.Kind == journal.Repair && last.Repaired().String() == r.Member
	switch {
	case same && last.Unfinished():
		return s.resume(Request{})
	case last != nil && last.Unfinished():
		return s.inTheWay(last)
	case same && last.Completed() && !r.Again && s.Now.Sub(last.Ended) < forgottenAfter:
		return s.repeat(last)
	}
	return Decision{Action: Start}
}

// repairOvertaken reports whether a member that a repair leaves alone has got another volume since.
func (s State) repairOvertaken(j *journal.Journal) bool {
	expected := s.Expected(j)
	for _, p := range j.Placements {
		if p.Existing && expected[p.Member] == "" {
			return true
		}
	}
	return false
}
