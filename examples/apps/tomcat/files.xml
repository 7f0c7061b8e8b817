<Context docBase="/usr/share/tomcat10-examples/examples/jsp" altDDName="/conf/web.xml"/>
