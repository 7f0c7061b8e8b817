<?php
$wgSitename = 'Wiki';
$wgScriptPath = '/mediawiki';
$wgServer = 'http://wiki.example';
$wgDBtype = 'postgres';
$wgDBserver = 'db';
$wgDBname = 'app';
$wgDBuser = 'app';
$wgDBpassword = 'app';
$wgDBmwschema = 'mediawiki';
$wgMainCacheType = CACHE_ACCEL;
$wgCacheDirectory = '/tmp/mediawiki';
$wgSecretKey = 'only-for-this-example';
$wgJobRunRate = 0;
$wgPingback = false;
$wgDefaultSkin = 'vector';
wfLoadSkin( 'Vector' );
