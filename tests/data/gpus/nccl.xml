<system version="1">
  <cpu numaid="0" affinity="00000000,00000303">
    <pci busid="0000:00:00.0" class="0x060400">
      <pci busid="0000:1a:00.0" class="0x030200" vendor="0x10de">
        <gpu dev="0" sm="70" rank="0">
          <nvlink target="0000:1b:00.0" count="1" tclass="0x030200"/>
          <nvlink target="0000:8a:00.0" count="1" tclass="0x030200"/>
          <nvlink target="0000:8b:00.0" count="2" tclass="0x030200"/>
          <nvlink target="0004:00:00.0" count="2" tclass="0x068001"/>
        </gpu>
      </pci>
      <pci busid="0000:1b:00.0" class="0x030200" vendor="0x10de">
        <gpu dev="1" sm="70" rank="1">
          <nvlink target="0000:1a:00.0" count="1" tclass="0x030200"/>
          <nvlink target="0000:8a:00.0" count="2" tclass="0x030200"/>
          <nvlink target="0004:00:00.0" count="2" tclass="0x068001"/>
        </gpu>
      </pci>
      <pci busid="0000:1c:00.0" class="0x020700">
        <nic><net name="mlx5_0" dev="0" speed="100000" port="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" affinity="00000000,00000c0c">
    <pci busid="0000:10:00.0" class="0x060400">
      <pci busid="0000:8a:00.0" class="0x030200" vendor="0x10de">
        <gpu dev="2" sm="70" rank="2">
          <nvlink target="0000:1a:00.0" count="1" tclass="0x030200"/>
          <nvlink target="0000:1b:00.0" count="2" tclass="0x030200"/>
          <nvlink target="0000:8b:00.0" count="1" tclass="0x030200"/>
          <nvlink target="0004:00:00.0" count="2" tclass="0x068001"/>
        </gpu>
      </pci>
      <pci busid="0000:8b:00.0" class="0x030200" vendor="0x10de">
        <gpu dev="3" sm="70" rank="3">
          <nvlink target="0000:1a:00.0" count="2" tclass="0x030200"/>
          <nvlink target="0000:8a:00.0" count="1" tclass="0x030200"/>
          <nvlink target="0004:00:00.0" count="2" tclass="0x068001"/>
        </gpu>
      </pci>
      <pci busid="0000:8c:00.0" class="0x020700">
        <nic><net name="mlx5_3" dev="1" speed="100000" port="1"/></nic>
      </pci>
    </pci>
  </cpu>
</system>
