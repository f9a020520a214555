awx-manage deprovision_instance --hostname "$NODE"
