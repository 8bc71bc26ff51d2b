package object

import (
	"errors"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// autoscalerV2beta1 is a HorizontalPodAutoscaler of a version that k8s.io/api has dropped,
// without its status. Its metrics are the messages that v1 keeps in an annotation.
type autoscalerV2beta1 struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		ScaleTargetRef autoscalingv1.CrossVersionObjectReference `json:"scaleTargetRef"`
		MinReplicas    *int32                                    `json:"minReplicas,omitempty"`
		MaxReplicas    int32                                     `json:"maxReplicas"`
		Metrics        []autoscalingv1.MetricSpec                `json:"metrics,omitempty"`
	} `json:"spec"`
}

// Unmarshal reads the protobuf form.
func (a *autoscalerV2beta1) Unmarshal(data []byte) error {
	const metadataField, specField = 1, 2
	const target, minReplicas, maxReplicas, metrics = 1, 2, 3, 4
	var errs []error
	err := wire.Each(wire.Find(data, specField), func(f wire.Field) {
		switch f.Number {
		case target:
			errs = append(errs, a.Spec.ScaleTargetRef.Unmarshal(f.Bytes))
		case minReplicas:
			a.Spec.MinReplicas = new(int32(f.Int))
		case maxReplicas:
			a.Spec.MaxReplicas = int32(f.Int)
		case metrics:
			var metric autoscalingv1.MetricSpec
			errs = append(errs, metric.Unmarshal(f.Bytes))
			a.Spec.Metrics = append(a.Spec.Metrics, metric)
		}
	})
	malformed := wire.Each(data, func(wire.Field) {})
	return errors.Join(append(errs, err, malformed, a.Metadata.Unmarshal(wire.Find(data, metadataField)))...)
}

// upgradeAutoscaler gives each metric of v2beta1 the "metric" and "target" of v2.
func upgradeAutoscaler(o *Object) {
	if o.GetAPIVersion() != "autoscaling/v2beta1" {
		return
	}
	for _, metric := range Children(spec(o), "metrics") {
		for _, name := range []string{"object", "pods", "external", "resource", "containerResource"} {
			if source := Child(metric, name); source != nil {
				upgradeMetric(source)
			}
		}
	}
}

func upgradeMetric(source Fields) {
	move(source, "target", source, "describedObject")
	if source["metricName"] != nil {
		metric := ensure(source, "metric")
		move(source, "metricName", metric, "name")
		move(source, "selector", metric, "selector")
		move(source, "metricSelector", metric, "selector")
	}
	target := ensure(source, "target")
	move(source, "targetValue", target, "value")
	move(source, "averageValue", target, "averageValue")
	move(source, "targetAverageValue", target, "averageValue")
	move(source, "targetAverageUtilization", target, "averageUtilization")
	switch {
	case target["averageUtilization"] != nil:
		target["type"] = "Utilization"
	case target["averageValue"] != nil:
		target["type"] = "AverageValue"
		delete(target, "value") // v2beta1 always stores one for an object, and v2 refuses a zero.
	default:
		target["type"] = "Value"
	}
}
