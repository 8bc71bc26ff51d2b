package generate

import (
	"path"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/store"
)

// A job runs on another machine, where its command line may be seen, and this one's files are not.

func (c Command) checkRecipients() error {
	if len(c.Recipients) == 0 {
		return nil
	}
	recipients, err := archive.ParseRecipients(c.Recipients)
	if err != nil {
		return err
	}
	isFile := func(key string) bool { return !slices.Contains(recipients.Names(), strings.TrimSpace(key)) }
	if slices.ContainsFunc(c.Recipients, isFile) {
		return failure.Usage("the job may not have this machine's file of public keys").
			Next("Give the keys themselves: --recipient %s", strings.Join(recipients.Names(), ","))
	}
	return nil
}

// archiveDirs returns the local directories of archives that a job uses. It refuses a relative one.
func (c Command) archiveDirs() (dirs []string, err error) {
	for _, flag := range [][2]string{{"archive-to", c.ArchiveTo}, {"archive", c.Archive}} {
		location, err := store.Parse(flag[1])
		if err != nil || location.Bucket != "" {
			continue
		}
		spellsOut := func(arg string) bool { return strings.HasSuffix(path.Clean(strings.TrimSpace(arg)), location.Path) }
		if !slices.ContainsFunc(c.Args, spellsOut) {
			return nil, failure.Usage("the job does not start in this directory").Next("Write --%s %s.", flag[0], location.Path)
		}
		dirs = append(dirs, location.Path)
	}
	return dirs, nil
}

// takeSecrets moves the secret URLs from the command line to environment variables.
// A heartbeat's URL is always a secret, and a Pushgateway's is one if it has a user or a password.
func (c Command) takeSecrets() (args []string, secrets map[string]string, err error) {
	urls := metrics.Targets{Pushgateway: c.Pushgateway, Heartbeat: c.Heartbeat}
	if _, err := metrics.New(urls); err != nil {
		return nil, nil, err
	}
	args = c.Args
	secrets = map[string]string{}
	if strings.Contains(urls.Pushgateway, "@") {
		args = withoutFlag(args, "--pushgateway")
		secrets["LIFEBOAT_PUSHGATEWAY"] = strings.TrimSpace(urls.Pushgateway)
	}
	if urls.Heartbeat != "" {
		args = withoutFlag(args, "--heartbeat-url")
		secrets["LIFEBOAT_HEARTBEAT_URL"] = strings.TrimSpace(urls.Heartbeat)
	}
	return args, secrets, nil
}

// withoutFlag returns args without a flag and its value.
func withoutFlag(args []string, flag string) (rest []string) {
	for i := 0; i < len(args); i++ {
		if args[i] == flag {
			i++
		} else if !strings.HasPrefix(args[i], flag+"=") {
			rest = append(rest, args[i])
		}
	}
	return rest
}
