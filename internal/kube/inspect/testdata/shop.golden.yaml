apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        url: https://example.com
      conversionReviewVersions:
      - v1
  group: example.com
  names:
    kind: Widget
    plural: widgets
    shortNames:
    - wg
    singular: widget
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.size
      name: Size
      type: integer
    name: v1
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: robot
  namespace: shop
secrets:
- name: db
---
apiVersion: v1
data:
  password: aHVudGVyMg==
kind: Secret
metadata:
  annotations:
    kapp.k14s.io/original: '{"data":{"password":"aHVudGVyMg=="}}'
  name: db
  namespace: shop
---
apiVersion: v1
data: {}
kind: Secret
metadata:
  annotations:
    kubernetes.io/service-account.name: robot
  name: robot-token-x
  namespace: shop
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data-0
  namespace: shop
spec:
  resources: {}
  volumeName: pv-1
---
apiVersion: v1
kind: Service
metadata:
  name: db
  namespace: shop
spec:
  clusterIP: None
  clusterIPs:
  - None
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  selector:
    app: web
---
apiVersion: v1
kind: Endpoints
metadata:
  name: db
  namespace: shop
subsets:
- addresses:
  - ip: 192.0.2.7
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    team: shop
  name: web
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  strategy: {}
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: web
        name: web
        resources: {}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: running
  namespace: shop
spec:
  template:
    metadata:
      labels:
        app: batch
    spec:
      containers:
      - name: job
        resources: {}
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: big
  namespace: shop
spec:
  size: 9007199254740993
