<project title="House" width="640" height="480" skin="odd">
  <!-- made by hand -->
  <page id="home" title="Home">
    <text id="hello" pos="x10y10" text="Hello"/>
    <container id="box" pos="x10y60" width="300" height="200">
      <button pos="x10y10" label="One"/>
      <button pos="x10y70" label="Two"/>
    </container>
    <gadget kind="unknown">words<part/></gadget>
  </page>
  <page id="garden" title="Il giardino è salvato"/>
</project>