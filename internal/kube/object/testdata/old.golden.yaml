---
# deployments extensions
apiVersion: apps/v1
kind: Deployment
metadata:
  name: extensions
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: web
        name: web
---
# daemonsets extensions
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: extensions
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      containers:
      - image: agent
        name: agent
  updateStrategy:
    type: OnDelete
---
# statefulsets v1beta1
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: v1beta1
spec:
  selector:
    matchLabels:
      app: db
  serviceName: db
  template:
    metadata:
      labels:
        app: db
    spec:
      containers:
      - image: db
        name: db
  updateStrategy:
    type: OnDelete
---
# cronjobs v1beta1
apiVersion: batch/v1
kind: CronJob
metadata:
  name: v1beta1
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - image: job
            name: job
          restartPolicy: Never
  schedule: 0 0 * * *
---
# ingresses extensions
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: extensions
spec:
  defaultBackend:
    service:
      name: web
      port:
        number: 80
  rules:
  - host: shop.example.com
    http:
      paths:
      - backend:
          service:
            name: api
            port:
              name: http
        path: /api
        pathType: ImplementationSpecific
---
# networkpolicies extensions
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: extensions
spec:
  podSelector: {}
---
# poddisruptionbudgets an empty selector selected no Pod
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: none
spec:
  minAvailable: 1
---
# poddisruptionbudgets the stored form of v1's empty selector
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: every
spec:
  minAvailable: 1
  selector: {}
---
# rolebindings v1alpha1
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: v1alpha1
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: view
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:authenticated
- kind: ServiceAccount
  name: robot
  namespace: default
---
# endpointslices v1beta1
addressType: IPv4
apiVersion: discovery.k8s.io/v1
endpoints:
- addresses:
  - 192.0.2.7
  nodeName: i-1
  zone: us-east-1a
kind: EndpointSlice
metadata:
  name: v1beta1
ports:
- name: db
  port: 5432
---
# runtimeclasses v1alpha1
apiVersion: node.k8s.io/v1
handler: runsc
kind: RuntimeClass
metadata:
  name: v1alpha1
---
# prioritylevelconfigurations v1beta2
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: v1beta2
spec:
  limited:
    limitResponse:
      type: Reject
    nominalConcurrencyShares: 7
  type: Limited
---
# validatingwebhookconfigurations v1beta1: sideEffects is now NoneOnDryRun, as v1 demands, so dry runs will call the webhook too
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: v1beta1
webhooks:
- admissionReviewVersions:
  - v1beta1
  clientConfig:
    service:
      name: check
      namespace: default
  failurePolicy: Ignore
  matchPolicy: Exact
  name: check.example.com
  sideEffects: NoneOnDryRun
  timeoutSeconds: 30
---
# customresourcedefinitions.apiextensions.k8s.io with no versions and no schema
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: unapproved, created before approval was required
  name: snapshots.old.k8s.io
spec:
  group: old.k8s.io
  names:
    kind: Snapshot
    plural: snapshots
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
---
# customresourcedefinitions.apiextensions.k8s.io with a schema that is not structural
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: issuers.example.com
spec:
  group: example.com
  names:
    kind: Issuer
    plural: issuers
  scope: Cluster
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              hosts:
                items:
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              name:
                type: string
              port:
                x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-preserve-unknown-fields: true
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
---
# pods with what admission set
apiVersion: v1
kind: Pod
metadata:
  name: bare
spec:
  containers:
  - image: web
    name: web
---
# services with a cluster IP from kubectl apply
apiVersion: v1
kind: Service
metadata:
  name: applied
spec:
  clusterIP: 100.64.0.10
  clusterIPs:
  - 100.64.0.10
  ports:
  - port: 53
    targetPort: 53
---
# services with a cluster IP from another client
apiVersion: v1
kind: Service
metadata:
  name: managed
spec:
  clusterIP: 100.64.0.11
  clusterIPs:
  - 100.64.0.11
  ports:
  - port: 53
    targetPort: 53
---
# services with a cluster IP that the API server picked
apiVersion: v1
kind: Service
metadata:
  name: picked
spec:
  ports:
  - port: 53
    targetPort: 53
