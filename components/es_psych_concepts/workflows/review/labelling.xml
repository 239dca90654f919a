<View style="display: flex; gap: 1em; align-items: flex-start">
  <Style>
    .note, .note * { white-space: pre-wrap; line-height: 1.9 }
    .proposed * { white-space: pre-wrap; font-size: 14px !important; font-weight: normal !important }
    .concepts { max-height: 62vh; overflow-y: auto }
  </Style>
  <View style="flex: 1; min-width: 0">
{%- if not passages %}
    <View className="proposed"><Header value="$proposed" size="6"/></View>
    <View style="position: sticky; top: 0; z-index: 5; min-height: 3em; background: var(--color-neutral-background, white)">
      <Choices name="flags" toName="text" perRegion="true" choice="multiple" showInline="true">
  {%- for flag in flags %}
        <Choice value="{{ flag }}"/>
  {%- endfor %}
      </Choices>
    </View>
{%- endif %}
    <View className="note">
      <Text name="text" value="$text" showLabels="true"{% if passages %} selectionEnabled="false"{% endif %}/>
    </View>
{%- if passages %}
    <Header value="Tick the concepts that the note affirms for the patient" size="5"/>
    <Choices name="decisions" toName="text" choice="multiple" value="$options"/>
{%- endif %}
  </View>
  <View style="{{ 'display: none' if passages else 'flex: 0 0 30%; min-width: 0; position: sticky; top: 0' }}">
    <Filter name="filter" toName="concept" minlength="1" placeholder="Find a concept"/>
    <View className="concepts">
      <Labels name="concept" toName="text" showInline="false">
{%- for label in labels %}
        <Label value="{{ label.value }}" alias="{{ label.alias }}" hint="{{ label.hint }}" background="{{ label.colour }}"/>
{%- endfor %}
      </Labels>
    </View>
  </View>
</View>
