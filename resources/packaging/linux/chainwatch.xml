<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-chainwatch">
    <comment>Chainwatch project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="chainwatch"/>
    <glob pattern="*.chainwatch"/>
  </mime-type>
  <mime-type type="text/x-chainwatch-model">
    <comment>Chainwatch model</comment>
    <sub-class-of type="text/plain"/>
    <icon name="chainwatch"/>
    <glob pattern="*.model"/>
  </mime-type>
</mime-info>
