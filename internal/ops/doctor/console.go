package doctor

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// How much console output is shown.
const (
	mostConsoles = 3
	tailLines    = 15
	briefLines   = 3
	longestLine  = 300
)

// Console is the end of an instance's console output, with control characters escaped.
type Console struct {
	Instance string   `json:"instance"`
	Lines    []string `json:"lines"`
}

// consoles reads the output of the machines that are in trouble, masters first.
func (s *examination) consoles(ctx context.Context) ([]Console, []check.Result) {
	suspects := slices.Concat(s.Stuck(masters.RoleMaster), s.Stuck(masters.RoleNode, masters.RoleAPIServer))
	if len(suspects) == 0 && s.Unexplained() {
		suspects = s.Current(masters.RoleMaster)
	}
	suspects = suspects[:min(len(suspects), mostConsoles)]
	client, consoles := cloud.EC2(s.Cluster.AWS), make([]Console, len(suspects))
	err := wait.Each(suspects, func(i int, instance masters.Instance) error {
		output, err := consoleOutput(ctx, client, instance.ID)
		consoles[i] = Console{instance.ID, tail(output)}
		return err
	})
	consoles = slices.DeleteFunc(consoles, func(c Console) bool { return len(c.Lines) == 0 })
	if err != nil {
		return consoles, health.NotChecked(check.Console, err)
	}
	return consoles, nil
}

func consoleOutput(ctx context.Context, client *ec2.Client, instance string) (string, error) {
	answer, err := client.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &instance, Latest: aws.Bool(true)})
	if err != nil && !cloud.Denied(err) { // only Nitro instances have a latest output
		answer, err = client.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &instance})
	}
	if err != nil {
		return "", err
	}
	output, err := base64.StdEncoding.DecodeString(aws.ToString(answer.Output))
	return string(output), err
}

func tail(output string) []string {
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimRight(line, " \t\r\n"); len(line) > longestLine {
			line = line[:longestLine] + "..."
		}
		if line != "" {
			lines = append(lines, text.Escape(line))
		}
	}
	return lines[max(0, len(lines)-tailLines):]
}
