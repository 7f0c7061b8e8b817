# The scaling that terraform-aws-modules/autoscaling/aws sets up, as in its versions 8 and 9.

variable "create" { default = true }
variable "create_launch_template" { default = true }
variable "create_scaling_policy" { default = true }
variable "create_schedule" { default = true }
variable "enable_monitoring" { default = true }
variable "ignore_desired_capacity_changes" { default = false }
variable "name" { default = null }
variable "min_size" { default = null }
variable "max_size" { default = null }
variable "default_cooldown" { default = null }
variable "default_instance_warmup" { default = null }
variable "health_check_type" { default = null }
variable "health_check_grace_period" { default = null }
variable "enabled_metrics" { default = null }
variable "suspended_processes" { default = null }
variable "max_instance_lifetime" { default = null }
variable "warm_pool" { default = null }
variable "desired_capacity" { default = null }
variable "launch_template_id" { default = null }
variable "scaling_policies" { default = null }
variable "schedules" { default = null }

locals {
  policies  = var.create && var.create_scaling_policy
  schedules = var.create && var.create_schedule
}

resource "aws_launch_template" "this" {
  monitoring { enabled = var.enable_monitoring }
}

resource "aws_autoscaling_group" "this" {
  count = var.create ? 1 : 0

  name                      = var.name
  min_size                  = var.min_size
  max_size                  = var.max_size
  default_cooldown          = var.default_cooldown
  default_instance_warmup   = var.default_instance_warmup
  health_check_type         = var.health_check_type
  health_check_grace_period = var.health_check_grace_period
  enabled_metrics           = var.enabled_metrics
  suspended_processes       = var.suspended_processes
  max_instance_lifetime     = var.max_instance_lifetime
  warm_pool                 = var.warm_pool
  desired_capacity          = var.ignore_desired_capacity_changes ? null : var.desired_capacity

  launch_template { id = var.create_launch_template ? aws_launch_template.this.id : var.launch_template_id }
}

resource "aws_autoscaling_policy" "this" {
  for_each               = { for key, policy in coalesce(var.scaling_policies, {}) : key => policy if local.policies }
  autoscaling_group_name = aws_autoscaling_group.this[0].name

  enabled                          = try(each.value.enabled, null)
  policy_type                      = try(each.value.policy_type, null)
  adjustment_type                  = try(each.value.adjustment_type, null)
  scaling_adjustment               = try(each.value.scaling_adjustment, null)
  step_adjustment                  = try(each.value.step_adjustment, null)
  cooldown                         = try(each.value.cooldown, null)
  estimated_instance_warmup        = try(each.value.estimated_instance_warmup, null)
  metric_aggregation_type          = try(each.value.metric_aggregation_type, null)
  min_adjustment_magnitude         = try(each.value.min_adjustment_magnitude, null)
  target_tracking_configuration    = try(each.value.target_tracking_configuration, null)
  predictive_scaling_configuration = try(each.value.predictive_scaling_configuration, null)
}

resource "aws_autoscaling_schedule" "this" {
  for_each               = { for key, action in coalesce(var.schedules, {}) : key => action if local.schedules }
  autoscaling_group_name = aws_autoscaling_group.this[0].name

  min_size         = try(each.value.min_size, null)
  max_size         = try(each.value.max_size, null)
  desired_capacity = try(each.value.desired_capacity, null)
  recurrence       = try(each.value.recurrence, null)
  time_zone        = try(each.value.time_zone, null)
  start_time       = try(each.value.start_time, null)
  end_time         = try(each.value.end_time, null)
}

output "autoscaling_group_id" { value = aws_autoscaling_group.this[0].id }
output "autoscaling_group_name" { value = aws_autoscaling_group.this[0].name }
output "autoscaling_policy_arns" { value = { for key, policy in aws_autoscaling_policy.this : key => policy.arn } }
