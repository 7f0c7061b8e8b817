# All that Setpoint needs in the namespace that a scenario names:
#   kubectl --namespace preprod apply --filename role.yaml
#   kubectl --namespace preprod create rolebinding setpoint --role setpoint --user YOU
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: setpoint}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, list, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [create, list, watch, delete]}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [create, get]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
  # Only for postgres.init.
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  # Only to copy a Deployment.
  - {apiGroups: [apps], resources: [deployments], verbs: [get]}
  # Only for controller: cluster.
  - {apiGroups: [apps], resources: [deployments], verbs: [create, delete]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [create, get, delete]}
