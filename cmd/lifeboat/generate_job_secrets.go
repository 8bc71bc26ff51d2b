package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/metrics"
)

// takeSecrets moves the secret URLs from the command line args, which cmd has parsed, to environment variables.
// A heartbeat's URL is always a secret, and a Pushgateway's is one if it has a user or a password.
func takeSecrets(cmd *cobra.Command, args []string) (rest []string, secrets map[string]string, err error) {
	urls := metrics.Targets{Pushgateway: flagText(cmd, "pushgateway"), Heartbeat: flagText(cmd, "heartbeat-url")}
	if _, err := metrics.New(urls); err != nil {
		return nil, nil, err
	}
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
