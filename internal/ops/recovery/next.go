package recovery

import (
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/text"
)

// Invocation is what the next commands need to know of the one that was run.
type Invocation struct {
	Identity, Profile string
	// Before means that the operator does not trust what is newer than the archive.
	Before bool
}

// Next returns the commands that follow a recovery, in order, as shell lines.
func (p *Plan) Next(in Invocation) []string {
	var next []string
	if p.newIssuer {
		next = append(next,
			p.kops(in, "create", "keypair", "service-account", "--primary"),
			p.kops(in, "distrust", "keypair", "service-account"))
	}
	next = append(next, p.kops(in, "update", "cluster")+" --admin --yes")
	switch {
	case len(p.Left.Volumes) > 0:
		return append(next, p.lifeboat(in, "verify", "--wait", "20m"))
	case p.Left.Nothing():
		return append(next, p.Restore(in)+" --yes")
	case p.PrefersNewer(in):
		return append(next, p.restoreOf(in, p.Left.newer.Args(false)...))
	}
	return append(next, p.Restore(in))
}

// PrefersNewer reports whether the last command plans the restore of a copy that loses less than the archive.
func (p *Plan) PrefersNewer(in Invocation) bool {
	newer := p.Left.newer
	return !in.Before && !newer.Source.IsZero() && !newer.Doubtful && !newer.NeedsSet()
}

// Restore returns the command that plans the restore of the archive.
func (p *Plan) Restore(in Invocation) string {
	identity := strings.TrimSpace(in.Identity)
	if strings.HasPrefix(identity, "/dev/") {
		identity = "FILE" // A pipe cannot be read again.
	}
	return p.restoreOf(in, p.Archive, "--identity", identity)
}

func (p *Plan) restoreOf(in Invocation, source ...string) string {
	line := p.lifeboat(in, append([]string{"restore"}, source...)...)
	if p.newIssuer {
		line += " --skip-check identity:tokens"
	}
	return line
}

func (p *Plan) kops(in Invocation, args ...string) string {
	line := text.Line(slices.Concat([]string{"kops"}, args, []string{"--name", p.Cluster, "--state", p.State})...)
	if in.Profile != "" {
		return "AWS_PROFILE=" + text.Quote(in.Profile) + " " + line
	}
	return line
}

func (p *Plan) lifeboat(in Invocation, args ...string) string {
	words := slices.Concat([]string{"lifeboat"}, args, []string{"--name", p.Cluster, "--state", p.State, "--region", p.Region})
	if p.cluster.Store != "" {
		words = append(words, "--store", p.cluster.Store)
	}
	if in.Profile != "" {
		words = append(words, "--profile", in.Profile)
	}
	return text.Line(words...)
}
