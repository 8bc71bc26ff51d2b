package text_test

import (
	"testing"

	"github.com/lifeboat/lifeboat/internal/text"
)

func TestPrintedCommandsGetTheTypedFlags(t *testing.T) {
	flags := text.Flags{Name: "a.io", State: "s3://s", Profile: "my ops"}
	const all, kops = " --name a.io --state s3://s --profile 'my ops'", "AWS_PROFILE='my ops' kops "
	for message, want := range map[string]string{
		"Run `lifeboat status`, then `ls -l`.":    "Run `lifeboat status" + all + "`, then `ls -l`.",
		"`lifeboat rollback --to`":                "`lifeboat rollback" + all + " --to`",
		"`lifeboat list --name=b.io`":             "`lifeboat list --state s3://s --profile 'my ops' --name=b.io`",
		"`lifeboat check --all-clusters`":         "`lifeboat check --state s3://s --profile 'my ops' --all-clusters`",
		"`lifeboat show 'a; -b' 2>f | jq .`":      "`lifeboat show 'a; -b'" + all + " 2>f | jq .`",
		"`kops update cluster; lifeboat verify`":  "`" + kops + "update cluster --name a.io --state s3://s; lifeboat verify" + all + "`",
		"`kops edit cluster a.io`":                "`" + kops + "edit cluster a.io --state s3://s`",
		"`kops get clusters`":                     "`" + kops + "get clusters --state s3://s`",
		"`lifeboat list --help`, lifeboat list `": "`lifeboat list --help`, lifeboat list `",
	} {
		if got := flags.Message(message); got != want {
			t.Errorf("%s becomes\n%s, want\n%s", message, got, want)
		}
	}
}

func FuzzCommandsAreCompletedOnce(f *testing.F) {
	f.Add("`lifeboat restore 'a b' --yes && kops get cluster`")
	flags := text.Flags{Name: "a.io", Profile: "p"}
	f.Fuzz(func(t *testing.T, message string) {
		if bare := (text.Flags{}).Command(message); bare != message {
			t.Errorf("with no flags, %q becomes %q", message, bare)
		}
		if once := flags.Message(message); flags.Message(once) != once {
			t.Errorf("%q becomes %q, and then %q", message, once, flags.Message(once))
		}
	})
}
