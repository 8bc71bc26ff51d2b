package main

import (
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/text"
)

func TestAnErrorWithNoNextStepKeepsItsOtherWays(t *testing.T) {
	steps, others := advice(failure.New("no upload").Or("Add --rebuild=false."))
	if len(steps) != 1 || !slices.Equal(others, []string{"Add --rebuild=false."}) {
		t.Errorf("got %q, or %q", steps, others)
	}
}

func TestDoctorsCommandsEndAtAStepByHand(t *testing.T) {
	steps := doctor.Steps{{Command: "lifeboat list"}, {Text: "Undo the change by hand."}, {Command: "kops update cluster --yes"}}
	if got := diagnosisOf(&doctor.Report{Steps: steps}, text.Flags{}).Commands; len(got) != 1 {
		t.Errorf("got %q", got)
	}
}
