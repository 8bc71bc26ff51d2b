package masters

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/lifeboat/lifeboat/internal/lists"
)

// Origin returns what an instance of a group was made from. now is what the group
// launches today, and no call is made for an instance that was made from that.
func (f *Fleet) Origin(ctx context.Context, g Group, instance string, now Launch) (Launch, error) {
	listed := lists.First(g.source.Instances, func(i types.Instance) bool { return aws.ToString(i.InstanceId) == instance })
	configuration, template := aws.ToString(listed.LaunchConfigurationName), listed.LaunchTemplate
	switch {
	case configuration == now.Template && now.Version == "":
		return now, nil
	case configuration != "":
		found, err := f.fromConfiguration(ctx, g.Name, configuration)
		return found.Launch, err
	case template == nil:
		return Launch{}, fmt.Errorf("what %s was launched from %w", instance, errNoTemplate)
	case aws.ToString(template.Version) == now.Version:
		return now, nil
	}
	found, err := f.fromTemplate(ctx, g.Name, template)
	return found.Launch, err
}

// Alike reports whether two launches make the same machine, whatever their names and versions.
// One from a manifest is compared by the fields that are stored.
func (l Launch) Alike(other Launch) bool {
	if l.settings != "" && other.settings != "" {
		return l.settings == other.settings
	}
	other.Template, other.Version = l.Template, l.Version
	return len(l.ChangesSince(other)) == 0
}
