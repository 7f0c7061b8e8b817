# The scaling that terraform-aws-modules/ecs/aws//modules/service sets up, as in its versions 5 to 7.

variable "create" { default = null }
variable "create_service" { default = null }
variable "enable_autoscaling" { default = null }
variable "scheduling_strategy" { default = null }
variable "name" { default = null }
variable "desired_count" { default = null }
variable "load_balancer" { default = null }
variable "health_check_grace_period_seconds" { default = null }
variable "autoscaling_min_capacity" { default = null }
variable "autoscaling_max_capacity" { default = null }
variable "autoscaling_scheduled_actions" { default = null }
variable "autoscaling_suspended_state" { default = null }

variable "autoscaling_policies" {
  nullable = false
  default = {
    cpu = {
      policy_type = "TargetTrackingScaling"
      target_tracking_scaling_policy_configuration = {
        predefined_metric_specification = { predefined_metric_type = "ECSServiceAverageCPUUtilization" }
      }
    }
    memory = {
      policy_type = "TargetTrackingScaling"
      target_tracking_scaling_policy_configuration = {
        predefined_metric_specification = { predefined_metric_type = "ECSServiceAverageMemoryUtilization" }
      }
    }
  }
}

locals {
  made    = coalesce(var.create, true) && coalesce(var.create_service, true)
  scaled  = local.made && coalesce(var.enable_autoscaling, true) && var.scheduling_strategy != "DAEMON"
  desired = coalesce(var.desired_count, 1)
}

resource "aws_ecs_service" "this" {
  name                              = var.name
  load_balancer                     = var.load_balancer
  health_check_grace_period_seconds = var.health_check_grace_period_seconds
}

resource "aws_appautoscaling_target" "this" {
  count           = local.scaled ? 1 : 0
  resource_id     = aws_ecs_service.this.id
  suspended_state = var.autoscaling_suspended_state
  min_capacity    = coalesce(var.autoscaling_min_capacity, 1)
  max_capacity    = max(coalesce(var.autoscaling_max_capacity, 10), local.desired)

  # No such argument exists. The module lowers min to this, which the reader reports.
  desired_count = local.desired
}

resource "aws_appautoscaling_policy" "this" {
  for_each    = { for key, policy in var.autoscaling_policies : key => policy if local.scaled }
  resource_id = aws_appautoscaling_target.this[0].resource_id
  policy_type = coalesce(try(each.value.policy_type, null), "TargetTrackingScaling")

  step_scaling_policy_configuration       = try(each.value.step_scaling_policy_configuration, null)
  predictive_scaling_policy_configuration = try(each.value.predictive_scaling_policy_configuration, null)

  dynamic "target_tracking_scaling_policy_configuration" {
    for_each = try([coalesce(each.value.target_tracking_scaling_policy_configuration)], [])
    iterator = given

    content {
      target_value                    = coalesce(try(given.value.target_value, null), 75)
      scale_out_cooldown              = coalesce(try(given.value.scale_out_cooldown, null), 60)
      scale_in_cooldown               = coalesce(try(given.value.scale_in_cooldown, null), 300)
      disable_scale_in                = try(given.value.disable_scale_in, null)
      predefined_metric_specification = try(given.value.predefined_metric_specification, null)
      customized_metric_specification = try(given.value.customized_metric_specification, null)
    }
  }
}

resource "aws_appautoscaling_scheduled_action" "this" {
  for_each    = { for key, action in coalesce(var.autoscaling_scheduled_actions, {}) : key => action if local.scaled }
  resource_id = aws_appautoscaling_target.this[0].resource_id
  schedule    = each.value.schedule
  timezone    = try(each.value.timezone, null)
  start_time  = try(each.value.start_time, null)
  end_time    = try(each.value.end_time, null)

  scalable_target_action {
    min_capacity = try(each.value.min_capacity, null)
    max_capacity = try(each.value.max_capacity, null)
  }
}

output "name" { value = try(aws_appautoscaling_target.this[0].resource_id, aws_ecs_service.this.name) }
output "id" { value = aws_ecs_service.this.id }
output "autoscaling_policies" { value = aws_appautoscaling_policy.this }
