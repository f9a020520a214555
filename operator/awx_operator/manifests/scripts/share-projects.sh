# Without root this may be refused, and fsGroup has then done the same.
chgrp 1000 /var/lib/awx/projects && chmod 775 /var/lib/awx/projects ||
  echo "The projects volume keeps its group and mode."
