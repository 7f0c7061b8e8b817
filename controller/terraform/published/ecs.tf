# terraform-aws-modules/ecs/aws hands each of its services to its own service module.

variable "create" { default = true }
variable "services" { default = null }

module "service" {
  source   = "terraform-aws-modules/ecs/aws//modules/service"
  for_each = { for key, service in coalesce(var.services, {}) : key => service if var.create }

  create                            = try(each.value.create, null)
  name                              = try(each.value.name, null)
  create_service                    = try(each.value.create_service, null)
  enable_autoscaling                = try(each.value.enable_autoscaling, null)
  scheduling_strategy               = try(each.value.scheduling_strategy, null)
  desired_count                     = try(each.value.desired_count, null)
  load_balancer                     = try(each.value.load_balancer, null)
  health_check_grace_period_seconds = try(each.value.health_check_grace_period_seconds, null)
  autoscaling_min_capacity          = try(each.value.autoscaling_min_capacity, null)
  autoscaling_max_capacity          = try(each.value.autoscaling_max_capacity, null)
  autoscaling_policies              = try(each.value.autoscaling_policies, null)
  autoscaling_scheduled_actions     = try(each.value.autoscaling_scheduled_actions, null)
  autoscaling_suspended_state       = try(each.value.autoscaling_suspended_state, null)
}

output "services" { value = module.service }
