{%- define "policies" %}

# The policies, as `lifeboat generate iam` prints them.

locals {
{%- if .AllClusters %}
  directory = "*"

  found = {
{%- range found .Found %}
    {% . %}
{%- end %}
  }
{%- else %}
  directory = var.cluster_name

  # What lifeboat read from a cluster counts for that cluster alone.
  found_by_cluster = {
{%- if .Found %}
    {% hcl .Cluster %} = {
{%- range found .Found %}
      {% . %}
{%- end %}
    }
{%- end %}
  }
  found = try(local.found_by_cluster[var.cluster_name], {})
{%- end %}

  kms_keys = concat(var.kms_keys, try(local.found.kms_keys, []))

  # Each place is a list of BUCKET/PREFIX. It is empty for a store that is not in S3.
  given = {
    for name, urls in merge(var.spec_stores, { state_store = var.state_store, store = var.store }) :
    name => [for url in compact(flatten([urls])) : trimsuffix(trimprefix(url, "s3://"), "/") if startswith(url, "s3://")]
  }
  state = [for dir in local.given.state_store : trimsuffix(dir, "/${local.directory}")]
  own   = [for dir in local.given.store : trimsuffix(dir, "/${local.directory}")]

  spec          = formatlist("%s/%s", local.state, local.directory)
  store         = formatlist("%s/%s", var.store == "" ? formatlist("%s/lifeboat", local.state) : local.own, local.directory)
  config_base   = compact(try(coalescelist(local.given.config_base, try(local.found.config_base, [])), local.spec))
  key_store     = compact(try(coalescelist(local.given.key_store, try(local.found.key_store, [])), formatlist("%s/pki", local.config_base)))
  secret_store  = compact(try(coalescelist(local.given.secret_store, try(local.found.secret_store, [])), formatlist("%s/secrets", local.config_base)))
  backup_stores = compact(concat(formatlist("%s/backups/etcd/*", local.config_base), local.given.backup_stores, try(local.found.backup_stores, [])))

  of_kops = concat(local.spec, local.config_base, local.key_store, local.secret_store, local.backup_stores)
  store_is_apart = var.store == "" || alltrue([
    for pair in setproduct(local.store, local.of_kops) :
{%- if .AllClusters %}
    !startswith(pair[1], trimsuffix(pair[0], "*"))
{%- else %}
    !startswith("${pair[0]}/", "${pair[1]}/") && !startswith("${pair[1]}/", "${pair[0]}/")
{%- end %}
  ])

  statements = {
{%- range .Roles %}
    {% .Role %} = [
{%- range .Statements %}
      {
        Sid = {% hcl .Sid %}
        Action = [
{%- range lines .Action %}
          {% . %},
{%- end %}
        ]
        Resource = [
{%- range lines .Resource %}
          {% . %},
{%- end %}
        ]
{%- with .Condition %}
        Condition = {
{%- range $operator, $keys := . %}
          {% hcl $operator %} = {
{%- range keys $keys %}
            {% . %}
{%- end %}
          }
{%- end %}
        }
{%- end %}
      },
{%- end %}
    ]
{%- end %}
  }

  granted = {
    for role, all in local.statements : role => [
      for s in all : merge(s, { Effect = "Allow", Resource = sort(distinct(flatten(s.Resource))) }) if length(flatten(s.Resource)) > 0
    ]
  }

  # A policy that is too long loses the names of its statements, and then its precision about what may be described and read.
  unnamed = { for role, all in local.granted : role => [for s in all : { for key, value in s : key => value if key != "Sid" }] }
  describing = {
    for role, all in local.unnamed : role => [
      for s in all : merge(s, { Action = distinct([for action in s.Action : replace(action, "/^(autoscaling|ec2):Describe.*/", "$1:Describe*")]) })
    ]
  }
{%- if not .AllClusters %}
  group_files = "//(igconfig|instancegroup)/\\*$/"
  joined = {
    for role, all in local.describing : role => [
      for s in all : merge(s, {
        Resource = sort(distinct([
          for arn in s.Resource :
          alltrue([for dir in ["/igconfig/*", "/instancegroup/*"] : contains(s.Resource, replace(arn, local.group_files, dir))]) ?
          replace(arn, local.group_files, "/i*/*") : arn
        ]))
      })
    ]
  }
{%- end %}

  # A list with one element is written as that element.
  forms = {
    for role in keys(local.statements) : role => [
      for form in [local.granted, local.unnamed, local.describing{% if not .AllClusters %}, local.joined{% end %}] :
      replace(jsonencode({ Version = "2012-10-17", Statement = form[role] }), "/\\[(\"([^\"\\\\]|\\\\.)*\")\\]/", "$1")
    ]
  }
  policies = {
    for role, forms in local.forms : role => flatten([
{%- range .Limits %}
      [for form in forms : form if length(form) <= {% . %}],
{%- end %}
      reverse(forms),
    ])[0]
  }
}
{%- end %}
